"""The core's compiled part. It takes a chunk of messages through their conversations, and makes no Python object."""
