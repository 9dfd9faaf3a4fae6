"""Sentences, corpora and labels, from the forms that users give to those that backends take."""
