"""The rules of read-back, tool contracts and assertions."""
