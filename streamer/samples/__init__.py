"""Model-written chats to try streamer on: two short ones in chats.jsonl, and a busy desk in demo.jsonl."""

from pathlib import Path

CHATS = Path(__file__).with_name("chats.jsonl")
DEMO = Path(__file__).with_name("demo.jsonl")
