"""Usage: client.py MODE COMMAND...

Connects the official client to a stdio server, and prints the names of its tools. Then makes the
call on each line of stdin, given as [tool, arguments], and prints its result.
"""

import json
import sys

import anyio
from mcp import Client, StdioServerParameters


async def main(mode, command, *args):
    async with Client(StdioServerParameters(command=command, args=list(args)), mode=mode) as client:
        print(json.dumps([tool.name for tool in (await client.list_tools()).tools]), flush=True)
        while line := await anyio.to_thread.run_sync(sys.stdin.readline):
            result = await client.call_tool(*json.loads(line))
            print(result.model_dump_json(by_alias=True), flush=True)


anyio.run(main, *sys.argv[1:])
