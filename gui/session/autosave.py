"""Writes the session to the data directory soon after each change."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from PySide6.QtCore import QObject, QTimer

from engine.simulation.scenario import Scenario
from gui.session.session import Session
from gui.session.state_store import DocumentVersion, Layout, StateStore

SAVE_DELAY_MS = 2000


class Autosave(QObject):
    """For the GUI thread. `store` is used from one other thread, since a slow disk would make a slider stutter."""

    def __init__(self, session: Session, store: StateStore, get_layout: Callable[[], Layout], parent: QObject) -> None:
        super().__init__(parent)
        self.unsaved_work = store.unsaved_work
        self._session = session
        self._store = store
        self._get_layout = get_layout
        self._executor = ThreadPoolExecutor(1, "autosave")
        self._stored_lesson_scenario: Scenario | None = None
        self._timer = QTimer(self, singleShot=True, interval=SAVE_DELAY_MS)
        self._timer.timeout.connect(self._submit_save)
        session.content_displaced.connect(self._on_content_displaced)
        session.changed.connect(self.schedule_save)
        session.closing.connect(self.save_now)
        session.cleared.connect(self._on_session_cleared)

    def schedule_save(self) -> None:
        if not self._timer.isActive():
            self._timer.start(SAVE_DELAY_MS)

    def save_now(self) -> bool:
        """Save and wait. Return False if some data or formula is now neither in the data directory nor in a file."""
        if self._submit_save().result():
            return True
        documents = self._session.user_documents.values()
        return not (self._store.has_displaced_scenarios or any(item.find_unsaved_content() for item in documents))

    def discard_unsaved_work(self) -> None:
        self._executor.submit(self._store.discard, include_state=False).result()
        # An open document may have had its only stored copy among the discarded files.
        self._stored_lesson_scenario = None
        self.save_now()

    def _on_content_displaced(self, scenario: Scenario) -> None:
        self._executor.submit(self._store.add_displaced_scenario, scenario)
        self._timer.start(0)

    def _on_session_cleared(self) -> None:
        self._stored_lesson_scenario = None
        self._executor.submit(self._store.discard, include_state=True)

    def _submit_save(self) -> Future[bool]:
        self._timer.stop()
        # A lesson's document is no part of the state, but what the user adds to it must survive a crash.
        lesson = self._session.lesson_document
        if lesson and lesson.scenario is not self._stored_lesson_scenario and lesson.find_unsaved_content():
            self._stored_lesson_scenario = lesson.scenario
            self._executor.submit(self._store.add_displaced_scenario, lesson.scenario)
        documents = {
            experiment: DocumentVersion(document.scenario, document.revision)
            for experiment, document in self._session.user_documents.items()
        }
        return self._executor.submit(self._store.save, documents, self._get_layout())
