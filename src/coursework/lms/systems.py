"""Every source of submissions. Stricter formats come first, and win when two explain a file equally well."""

from coursework.lms.blackboard import Blackboard
from coursework.lms.brightspace import Brightspace
from coursework.lms.canvas import Canvas
from coursework.lms.moodle import Moodle
from coursework.lms.plain import Plain
from coursework.lms.system import System

SYSTEMS: dict[str, System] = {
    system.name: system for system in (Moodle(), Brightspace(), Blackboard(), Plain(), Canvas())
}
