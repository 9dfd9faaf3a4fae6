"""The report's page, with a file for each of its sections.

The page has no script and loads nothing. Every name and token from a corpus reaches it through
`markup.escaped`.
"""
