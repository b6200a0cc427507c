"""How often the network verdict is right on real applications. See docs/accuracy.md."""
