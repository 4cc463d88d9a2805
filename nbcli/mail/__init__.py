"""In the path of mail: header stamping, SpamAssassin's spamd protocol, and its server."""
