"""Laying a claim over one passage, and the reasons to distrust a fit."""
