"""The names that --format and --map take. They stand apart so that `streamer --help` imports no mapping code."""

OWN_FORM = "events"
VENDORS = ("rasa", "chatwoot", "connect", "intercom", "telegram", "openai", "convokit")
FILE_FORMATS = ("jsonl", "json", "csv", "tsv", "xlsx", "whatsapp")
FORMATS = (OWN_FORM, *VENDORS, *FILE_FORMATS)

FIELDS = (
    "conversation_id",
    "message_id",
    "speaker",
    "role",
    "timestamp",
    "text",
    "reply_to",
    "attachments",
    "closed",
    "sequence",
    "labels",
)
