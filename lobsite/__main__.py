from lobsite.cli.main import main

main()
