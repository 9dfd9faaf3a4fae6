# SHIM
from zengo.tasks.tagging.data.corpora import held_out_table

scoring_table = held_out_table
