// Finds the CUPTI that suits the job and the driver.
#pragma once

// Returns a handle from dlopen, or posts a notice and returns NULL.
void *cupti_search(void);
