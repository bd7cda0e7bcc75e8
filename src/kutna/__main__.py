from kutna.cli.app import main

main()
