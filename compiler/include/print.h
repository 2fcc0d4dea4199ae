// `printf`, `puts` and `putchar`.
#pragma once

#include <stdio.h>
