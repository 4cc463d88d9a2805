"""An account on an IMAP server is read, and its spam is moved, by the modules in this package."""
