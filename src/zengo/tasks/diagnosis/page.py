from zengo.tasks.diagnosis.html.page import REPORT as REPORT  # SHIM
