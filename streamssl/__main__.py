from streamssl.cli import main

main(prog_name="streamssl")
