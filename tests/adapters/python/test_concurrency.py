# SPDX-License-Identifier: MIT
"""Threads, tasks, forks, and every order of closing."""

import asyncio
import concurrent.futures
import gc
import itertools
import os
import select
import sys
import threading
import unittest
from pathlib import Path

import neutron_npu
import numpy as np
import samples
from samples import FILES, assert_same

from .test_running import BOOT, BOOT_SCORES, load

DETOUR_INPUTS, DETOUR_OUTPUTS = samples.small_case("detour")


def open_things():
    gc.collect()
    return [len(list(Path("/proc/self", kind).iterdir())) for kind in ("fd", "task")]


class InFlight(unittest.TestCase):
    def test_more_threads_than_inferences_each_get_their_own_result(self):
        runner = load(inferences=2)
        cases = [(BOOT, BOOT_SCORES), ([~BOOT[0]], runner.run(~BOOT[0]))] * 50
        with concurrent.futures.ThreadPoolExecutor(8) as pool:
            results = pool.map(lambda case: runner.run(*case[0]), cases)
            for result, (_, expected) in zip(results, cases, strict=True):
                assert_same(result, expected)

    def test_other_threads_run_while_one_waits(self):
        inference = load().inference()
        inference.set_inputs(*BOOT)
        go, ran = threading.Event(), []
        other = threading.Thread(target=lambda: ran.append(go.wait()))
        interval = sys.getswitchinterval()
        self.addCleanup(sys.setswitchinterval, interval)
        # From here on, only a call that releases the GIL lets the other thread in.
        sys.setswitchinterval(1000)
        other.start()
        go.set()
        for _ in itertools.takewhile(lambda _: not ran, range(20000)):
            inference.run()
        self.assertTrue(ran)
        other.join()

    def test_inferences_are_submitted_together_and_polled(self):
        runner = load(FILES / "detour.tflite", inferences=3)
        inferences = [runner.inference() for _ in range(3)]
        with self.assertRaisesRegex(neutron_npu.Error, "all of the runner's inferences"):
            runner.run(*DETOUR_INPUTS)
        for inference in inferences:
            inference.set_inputs(*DETOUR_INPUTS)
            inference.submit()
        for inference in inferences:
            while not inference.wait(0):
                self.assertTrue(select.select([inference], [], [], 120)[0])
            assert_same(inference.get_outputs(), DETOUR_OUTPUTS)

    def test_tasks_share_a_runner_and_some_are_cancelled(self):
        runner = load(FILES / "detour.tflite", inferences=2)

        async def main():
            tasks = [asyncio.create_task(runner.run_async(*DETOUR_INPUTS)) for _ in range(60)]
            for task in tasks[::2]:
                await asyncio.sleep(0)
                task.cancel()
            return await asyncio.wait_for(asyncio.gather(*tasks[1::2]), 120)

        for result in asyncio.run(main()):
            assert_same(result, DETOUR_OUTPUTS)
        assert_same(runner.run(*DETOUR_INPUTS), DETOUR_OUTPUTS)


class Lifetime(unittest.TestCase):
    def test_every_order_of_closing_and_dropping(self):
        steps = ("close runner", "drop runner", "close inference", "drop inference", "drop input")
        before = open_things()
        for order in itertools.permutations(steps):
            held = {"runner": load(inferences=1)}
            held["inference"] = held["runner"].inference()
            held["input"], scores = held["inference"].inputs[0], held["inference"].outputs[0][0, 1:]
            held["input"][...] = BOOT[0]
            held["inference"].run()
            for verb, name in (step.split() for step in order):
                if verb == "drop":
                    del held[name]
                elif name in held:
                    held[name].close()
                assert_same([scores], [BOOT_SCORES[0][0, 1:]])
        del scores
        self.assertEqual(open_things(), before)

    def test_a_closed_object_says_so(self):
        with load() as runner, runner.inference() as inference:
            inference.set_inputs(*BOOT)
            inference.submit()
        for call in (lambda: runner.run(*BOOT), runner.inference, inference.wait):
            self.assertRaisesRegex(ValueError, "is closed", call)

    def test_a_finaliser_in_a_garbage_cycle_may_use_an_inference(self):
        outcomes = []

        class Holder:
            def __del__(self):
                for call in (self.inference.run, lambda: self.runner.run(*BOOT)):
                    try:
                        outcomes.append(call())
                    except (ValueError, neutron_npu.Error) as error:
                        outcomes.append(error)

        runner = load()
        inference = runner.inference()
        holder = Holder()
        holder.runner, holder.inference, holder.cycle = runner, inference, holder
        del runner, inference, holder
        gc.collect()
        self.assertEqual(len(outcomes), 2)

    def test_closing_while_threads_run(self):
        runner, started = load(inferences=2), threading.Semaphore(0)

        def run_until_closed():
            with self.assertRaisesRegex(ValueError, "the runner is closed"):
                while True:
                    assert_same(runner.run(*BOOT), BOOT_SCORES)
                    started.release()

        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            threads = [pool.submit(run_until_closed) for _ in range(4)]
            for _ in range(20):
                self.assertTrue(started.acquire(timeout=120))
            runner.close()
            for thread in threads:
                thread.result(120)

    def test_a_forked_child_gets_an_error_and_spares_its_parent(self):
        runner = load()
        inference = runner.inference()
        inference.inputs[0][...] = BOOT[0]
        child = os.fork()
        if not child:
            try:
                runner.run(np.zeros_like(BOOT[0]))
            except neutron_npu.Error as error:
                inference.close()
                runner.close()
                assert_same(load().run(*BOOT), BOOT_SCORES)
                os._exit(0 if "fork" in str(error) else 2)
            finally:
                os._exit(1)
        self.assertEqual(os.waitpid(child, 0)[1], 0)
        inference.run()
        assert_same(inference.outputs, BOOT_SCORES)
