"""Whatever gives targets: a recording, a function or a command. livefolio's engines are in a package of their own."""
