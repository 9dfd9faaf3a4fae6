from zengo.cli import main

main()
