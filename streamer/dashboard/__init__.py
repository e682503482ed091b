"""The dashboard and its HTTP API.

    intake, following, playback  →  board (desks of chats)  →  views, lists  →  stream  →  page/
                                    corrections (of sheets) ⇄  routes/

The board has no I/O and no clock, and only the event loop touches it, so nothing here needs a lock round it.
"""
