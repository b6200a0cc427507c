"""Reading English without a parser: words, figures, sentences, clauses and negation."""
