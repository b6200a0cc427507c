"""Everything that decides. Pure: no sockets, files or clock. Internal; use the `truefact` package."""
