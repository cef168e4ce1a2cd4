// SPDX-License-Identifier: MIT
#ifndef BENCH_ACTION_HPP
#define BENCH_ACTION_HPP

#include <functional>

#include "bench.h"

using Action = std::function<void()>;

inline attempt wrap(Action action)
{
	return { [](const work *, void *state) { (*static_cast<Action *>(state))(); },
		 [](void *state) { delete static_cast<Action *>(state); },
		 new Action(std::move(action)) };
}

#endif
