"""Each dialect against its real framework, with the truth read from the server's store."""
