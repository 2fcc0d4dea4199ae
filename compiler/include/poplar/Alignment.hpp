#pragma once

// Marks a class whose state a worker reads. Every vertex state is aligned for that here.
#define WORKER_ALIGN
