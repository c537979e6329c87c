// How the launcher steers the libraries in the processes that it starts.
#pragma once

#define GPUSIM_LIBRARIES "GPUSIM_LIBRARIES"
#define GPUSIM_CARD "GPUSIM_CARD"
#define GPUSIM_LOG "GPUSIM_LOG"
#define GPUSIM_OVERLAP "GPUSIM_OVERLAP"
#define GPUSIM_UNORDERED "GPUSIM_UNORDERED"
