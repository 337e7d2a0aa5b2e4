"""The tuner: a portfolio starts the search, a surrogate goes on, and an LLM may advise it."""
