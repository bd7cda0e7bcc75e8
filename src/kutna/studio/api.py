"""The routes. None checks who is asking: `guard.py` does that for all of them."""

from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request
from fastapi.responses import FileResponse, Response
from starlette.background import BackgroundTask

from kutna.sources.samples import SAMPLES
from kutna.studio import catalogue, tasks, views
from kutna.studio import messages as m
from kutna.studio.folder import UPLOAD_LIMIT
from kutna.studio.guard import SANDBOX
from kutna.studio.workspace import Workspace

router = APIRouter(prefix="/api", responses={"4XX": {"model": m.Fault}})


async def _workspace(request: Request) -> Workspace:
    workspace: Workspace = request.app.state.workspace
    return workspace


Studio = Annotated[Workspace, Depends(_workspace)]


@router.get("/operators")
def operators() -> list[m.OperatorInfo]:
    """Every operator, with the families in the order of a typical process."""
    return catalogue.operator_infos()


@router.get("/home")
def home(studio: Studio) -> m.Home:
    return m.Home(
        folder=str(studio.folder.root),
        version=version("kutna"),
        processes=studio.folder.processes(),
        examples=catalogue.examples(),
        samples=[f"sample:{name}" for name in SAMPLES],
        upload_limit=UPLOAD_LIMIT,
    )


@router.get("/files")
def files(studio: Studio, beside: str | None = None) -> list[m.FileInfo]:
    """The folder's data files, newest first, as the process `beside` would name them."""
    return studio.folder.data_files(beside)


@router.post("/files")
async def upload(studio: Studio, request: Request, name: str, beside: str | None = None) -> m.FileInfo:
    """Store the request's body, under another name if a different file has this one."""
    return await studio.folder.receive(name, request.stream(), int(request.headers.get("content-length", 0)), beside)


@router.get("/reader")
def reader(studio: Studio, source: str, beside: str | None = None) -> m.Call:
    """The step that suits a file or a sample, by a look at its content."""
    return studio.folder.reader(source, beside)


@router.post("/preview")
def preview(studio: Studio, reader: m.Call) -> m.Preview:
    return studio.worker.call(tasks.preview, reader)


@router.post("/mine")
def start_mining(studio: Studio, wanted: m.Mine) -> m.Mining:
    return studio.start_mining(wanted)


@router.get("/mine/{id}")
def mining(studio: Studio, id: str) -> m.Mining:
    return studio.miner(id).status


@router.post("/mine/{id}/cancel")
def cancel_mining(studio: Studio, id: str) -> m.Mining:
    return studio.miner(id).cancel()


@router.get("/report", response_class=FileResponse)
def report(studio: Studio, path: str) -> Response:
    """An .html file of the folder, for a frame or a tab. Its scripts cannot reach the studio."""
    return FileResponse(studio.folder.file(path, ".html"), media_type="text/html", headers=SANDBOX)


@router.get("/download", response_class=FileResponse)
def download_file(studio: Studio, path: str) -> Response:
    file = studio.folder.file(path, ".html", ".kutna", ".yaml", ".yml")
    return FileResponse(file, filename=file.name, media_type="application/octet-stream")


@router.post("/processes")
def create_process(studio: Studio, wanted: m.NewProcess) -> m.ProcessFile:
    """Make a process file, under another name if this one is taken."""
    return studio.documents.create(wanted)


@router.post("/process/open")
def open_process(studio: Studio, path: str) -> m.ProcessFile:
    """Nothing is run. An .rmp file is converted to a new .yaml beside it, which the answer names."""
    return studio.open(path)


@router.put("/process")
def save_process(studio: Studio, path: str, edit: m.Save) -> m.Saved:
    """If the file has changed, the answer is 409 with its revision. To overwrite it, save again with that one."""
    return studio.save(path, edit)


@router.post("/process/rename")
def rename_process(studio: Studio, path: str, wanted: m.Rename) -> m.ProcessFile:
    return studio.rename(path, wanted.name)


@router.get("/process/code")
def code(studio: Studio, path: str) -> m.Code:
    return studio.documents.code(path)


@router.get("/process/status")
def status(studio: Studio, path: str, after: str = "") -> m.Status:
    """Given the last answer's stamp as `after`, it waits a second or two for a change."""
    return studio.session(path).next_status(after)


@router.post("/process/run")
def run(studio: Studio, path: str, wanted: m.Run) -> m.Status:
    """Start running the saved file. This takes the place of a run that is going on."""
    return studio.run(path, wanted)


@router.post("/process/cancel")
def cancel(studio: Studio, path: str) -> m.Status:
    return studio.session(path).cancel()


@router.get("/process/columns")
def columns(studio: Studio, path: str, step: str) -> list[m.ColumnInfo]:
    """The columns that a step's form offers, from the nearest steps above it that have run. A source has its own."""
    return studio.session(path).columns(step)


@router.get("/process/report", response_class=FileResponse)
def download_report(studio: Studio, path: str) -> Response:
    """The report of the steps that are done."""
    return _attachment(studio.session(path).write_report())


@router.get("/results/{id}")
def result(studio: Studio, id: str) -> m.ResultInfo:
    return studio.worker.call(views.describe, id)


@router.post("/results/{id}/page")
def page(studio: Studio, id: str, window: m.Window) -> m.Page:
    return studio.worker.call(views.page, id, window)


@router.get("/results/{id}/charts", response_model=list[dict[str, Any]])
def charts(studio: Studio, id: str) -> Response:
    """Plotly specifications. Each also says whether it is `selectable`: whether its marks stand for rows."""
    return Response(studio.worker.call(views.charts, id), media_type="application/json")


@router.post("/results/{id}/statistics")
def statistics(studio: Studio, id: str) -> m.ResultInfo:
    return studio.worker.call(views.statistics, id)


@router.post("/results/{id}/draw")
def draw(studio: Studio, id: str, chart: m.Call) -> m.ResultInfo:
    return studio.worker.call(views.draw, id, chart)


@router.post("/results/{id}/select")
def select(studio: Studio, id: str, selection: m.Selection) -> m.ResultInfo:
    """The rows behind some marks of a chart."""
    return studio.worker.call(views.select, id, selection)


@router.get("/results/{id}/download", response_class=FileResponse)
def download(studio: Studio, id: str, format: str, table: str = "") -> Response:
    return _attachment(studio.worker.call(tasks.write_result, id, format, table))


def _attachment(file: Path) -> Response:
    done = BackgroundTask(tasks.discard, file)
    return FileResponse(file, filename=file.name, media_type="application/octet-stream", background=done)
