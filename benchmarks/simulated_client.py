"""A headless client for Streamlit's WebSocket protocol."""

import asyncio
import json
import random
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect

from fosmo.viewmodels.sliders import MAIN_SLIDERS


@dataclass
class LoadMetrics:
    """Seconds from each slider move to its figure and to the end of its script run, and any errors."""

    figure_latencies: list[float] = field(default_factory=list)
    run_latencies: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    pso_run_count: int = 0


class SimulatedClient:
    """It requests a figure after every slider move, as a browser does on a prefetch miss."""

    def __init__(self, socket: Any, metrics: LoadMetrics) -> None:
        self.socket = socket
        self.metrics = metrics
        self.query: dict[str, str] = {}
        self.sliders: list[dict[str, Any]] = []
        self.figure_time = self.finish_time = 0.0
        self.run_finished = asyncio.Event()
        self.url_component_id = self.session_id = self.uploader_id = ""
        self.figure_json = self.verdict = self.progress_text = ""
        self.expander_ids: dict[str, str] = {}

    async def receive_messages(self) -> None:
        async for data in self.socket:
            message = ForwardMsg.FromString(data)
            element = message.delta.new_element
            self.session_id = message.new_session.initialize.session_id or self.session_id
            if (expander := message.delta.add_block.expandable).label:
                self.expander_ids[expander.label] = expander.id
            if element.HasField("exception"):
                self.metrics.errors.append(element.exception.message)
            elif element.HasField("file_uploader"):
                self.uploader_id = element.file_uploader.id
            elif element.HasField("progress"):
                self.progress_text = element.progress.text
            elif "beats μ = 1" in element.markdown.body:
                self.verdict = element.markdown.body
            elif element.HasField("bidi_component"):
                content = element.bidi_component.json
                if content.startswith('{"kind": "sliders"'):
                    self.sliders = json.loads(content)["sliders"]
                elif content.startswith('{"kind": "url"'):
                    self.url_component_id = element.bidi_component.id
                    self.query = json.loads(content)["query"]
                elif element.bidi_component.id.endswith("ahead-answer") and len(content) > 100:
                    self.figure_time = self.figure_time or time.monotonic()
                elif element.bidi_component.id.endswith(("boundary", "sweep")):
                    self.figure_json = content
            elif (
                message.HasField("script_finished")
                and message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY
            ):
                self.finish_time = time.monotonic()
                self.run_finished.set()

    async def rerun(
        self, query: str = "", page: str = "", changed_settings: dict[str, str] | None = None, **widget: Any
    ) -> float:
        message = BackMsg()
        if widget:
            message.rerun_script.widget_states.widgets.add(**widget)
        message.rerun_script.query_string, message.rerun_script.page_name = query, page
        if changed_settings:
            new_query = self.query | changed_settings
            report = {"query": new_query, "id": str(random.random()), "seen": 0, "waiting": not page}
            widgets = message.rerun_script.widget_states.widgets
            widgets.add(id=self.url_component_id, json_value=json.dumps({"report": report}))
        self.figure_time = self.finish_time = 0.0
        self.run_finished.clear()
        await self.socket.send(message.SerializeToString())
        return time.monotonic()

    async def move_random_slider(self, rng: random.Random) -> float:
        slider = self.sliders[rng.randrange(len(MAIN_SLIDERS))]
        stops = [stop for stop, _ in slider["stops"]]
        stop_index = stops.index(self.query.get(slider["name"], slider["fallback"]))
        stop_index += rng.choice([-3, -2, -1, 1, 2, 3])
        stop = stops[max(0, min(stop_index, len(stops) - 1))]
        return await self.rerun(changed_settings={slider["name"]: stop})

    async def upload_csv(self, server: Any, content: bytes) -> None:
        """The server must have XSRF protection disabled, since this client has no cookies."""
        file_id = str(uuid.uuid4())
        http_session = requests.Session()
        http_session.trust_env = False
        url = f"{server.url}/_stcore/upload_file/{self.session_id}/{file_id}"
        response = await asyncio.to_thread(http_session.put, url, files={"file": ("rows.csv", content)})
        response.raise_for_status()
        file_urls = {"file_id": file_id}
        file = {"file_id": file_id, "name": "rows.csv", "size": len(content), "file_urls": file_urls}
        await self.rerun(id=self.uploader_id, file_uploader_state_value={"uploaded_file_info": [file]})
        await self.run_finished.wait()
        # A browser deletes the file from the server once the uploader widget has been cleared.
        await asyncio.to_thread(http_session.delete, url)


@asynccontextmanager
async def connect_client(server: Any, metrics: LoadMetrics) -> AsyncIterator[SimulatedClient]:
    url = server.url.replace("http", "ws") + "/_stcore/stream"
    async with connect(
        url, subprotocols=["streamlit"], max_size=None, ping_interval=None, proxy=None, compression=None
    ) as socket:
        client = SimulatedClient(socket, metrics)
        receiver_task = asyncio.create_task(client.receive_messages())
        yield client
        receiver_task.cancel()
