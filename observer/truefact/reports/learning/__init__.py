"""`truefact learn`: from good runs to the rules that they all meet."""
