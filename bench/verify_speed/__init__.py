"""`truefact verify` beside a plain Node script that makes the same check."""
