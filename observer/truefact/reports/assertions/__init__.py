"""The offline gate: what `truefact assert` checks, and how it reports."""
