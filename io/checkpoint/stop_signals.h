/* The signals that ask a run to save and stop. */
#ifndef SVX_IO_CHECKPOINT_STOP_SIGNALS_H
#define SVX_IO_CHECKPOINT_STOP_SIGNALS_H

#include <stdbool.h>

/* Whether one has come since the last call. */
bool svx_take_stop_signal(void);

#endif
