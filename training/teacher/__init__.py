"""A fine-tuned pretrained encoder that labels far more chats than we could write, for the default model to learn from.

This package runs in an environment of its own, with PyTorch, and imports nothing from streamer.
"""
