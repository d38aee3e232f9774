"""Lessons: steps that set up a scenario, ask for a prediction and explain the result. See docs/lessons.md.

A file is validated as a `LessonDocument`, resolved for a seed into a `Lesson`, and graded step by step as an `Outcome`.
"""
