"""Keeps the session's settings in step with Keras's."""

from typing import Any

from keras.src.backend import config

from keras_tensord.engine.connection import connection
from keras_tensord.engine.dtypes import narrowed
from keras_tensord.engine.lazy import settle

_sent: tuple[Any, ...] = ()


def current_settings() -> tuple[Any, ...]:
    """Those under which the server will read an op that is called now."""
    global _sent
    settings = config.floatx(), config.epsilon(), config.image_data_format()
    if settings != _sent:
        settle()  # Ops that were called earlier get the earlier ones.
        with connection().calling() as session:
            session.set_floatx(narrowed(settings[0]))
            session.set_epsilon(settings[1])
            session.set_image_data_format(settings[2])
        _sent = settings
    return _sent
