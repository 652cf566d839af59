/* How each of the solver's questions gets its answer. */
#ifndef WF_DRIVER_ANSWERS_H
#define WF_DRIVER_ANSWERS_H

#include "driver/planner.h"

/* Adds the answer to the question's facts. It never runs the solver. */
int wf_answer(wf_scope *s, wf_planner *planner, const wf_question *question);

#endif
