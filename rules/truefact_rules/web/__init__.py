"""What HTTP messages and markup say, in any protocol."""
