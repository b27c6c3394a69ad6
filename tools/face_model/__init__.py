"""Parts of `build_face_model.py`."""
