<?xml version='1.0' encoding='utf-8'?>
<testsuite name="lessons" tests="1" failures="0"><testcase classname="lessons" name="00_start" time="12.2" /></testsuite>