"""A FastMCP server whose tool is a plain function. While that sleeps, the server answers nothing else."""

import time

from mcp.server.fastmcp import FastMCP

server = FastMCP("slow", log_level="ERROR")


@server.tool()
def work(seconds: float = 0) -> str:
    """Does work."""
    time.sleep(seconds)
    return "ran"


server.run()
