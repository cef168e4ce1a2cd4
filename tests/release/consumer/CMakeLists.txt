# SPDX-License-Identifier: MIT
cmake_minimum_required(VERSION 3.16)
project(classify C)

find_package(Neutron 0.1 REQUIRED)

add_executable(classify classify.c)
target_link_libraries(classify Neutron::neutron)

add_executable(classify-static classify.c)
target_link_libraries(classify-static Neutron::neutron_static)

add_executable(run_model run_model.c)
target_link_libraries(run_model Neutron::runner)

add_executable(run_model-static run_model.c)
target_link_libraries(run_model-static Neutron::runner_static)
