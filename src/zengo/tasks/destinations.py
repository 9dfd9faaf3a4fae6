from zengo.corpus.io.destinations import Destination as Destination  # SHIM
from zengo.corpus.io.destinations import opened_destination as opened_destination  # SHIM
