from zengo.cli import run

run()
