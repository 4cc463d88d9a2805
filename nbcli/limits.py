"""These limits keep any input from exhausting the machine. See docs/inputs.md."""

MB = 1 << 20

DOCUMENT_BYTES = 64 * MB  # one mail or file, after decompression
TEXT_BYTES = 16 * MB  # the readable text of one document, line or row
TEXT_END_CHARACTERS = 1 << 19  # what the default model reads at each end of a text
HTML_TAGS = 50_000  # in a web page
COLUMNS = 10_000
JSON_BYTES = 256 * MB  # one array, which is held whole
WORKBOOK_BYTES = 1024 * MB  # unpacked
SHEET_CELLS = 30_000_000  # from A1 to the last one used
JUDGED_BYTES = 1024 * MB  # of a table, to tell the kinds of its columns
FOLDER_DEPTH = 100

# A mail is never refused, but no more than this is read of it.
HEADER_BYTES = MB // 4
MAIL_TEXT = MB  # characters
MIME_DEPTH = 32
MIME_PARTS = 2000
HTML_BYTES = 2 * MB
MAIL_TAGS = 30_000

# A feature's key leaves its low bits free for the number of a document or a class.
SLOT_BITS = 12
BATCH_DOCUMENTS = CLASSES = 1 << SLOT_BITS
BATCH_CELLS = 1 << 22

# Between these, and at 0, no score overflows.
LEAST_ALPHA, MOST_ALPHA = 1e-100, 1e100

FILTER_SECONDS = 120  # for a verdict, after which the mail goes on without one

# These are the server's.
CONNECTIONS = 256
REQUEST_SECONDS = 30  # to send a request, and again to take the reply
REQUEST_BYTES = 256 * MB  # after decompression; the most that spamc sends
USER_MODELS = 256  # in memory at once
USER_MODEL_BYTES = 128 * MB  # of their files
