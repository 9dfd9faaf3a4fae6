# SHIM
from zengo.tasks.tagging.data import training_data


class TrainingData:
    of = training_data.TrainingData.read
