"""How much a story matters to a holder of its subjects, from 0 to 1, and what kind of event it reports."""
