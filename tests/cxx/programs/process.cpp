// The child process: plug-ins, threads, and all the ways in which it can fail. plugin.py has the kernels.
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "check.h"
#include "graph/operator_reg.h"
#include "soft_clip.h"

using namespace ge;

namespace ge {
REG_OP(Unheard)
    .INPUT(x, "T")
    .OUTPUT(y, "T")
    .OP_END_FACTORY_REG(Unheard) REG_OP(Misbehave)
    .INPUT(x, "T")
    .OUTPUT(y, "T")
    .REQUIRED_ATTR(how, String)
    .OP_END_FACTORY_REG(Misbehave)
}  // namespace ge

Graph Applying(Operator op) {
  const Operator x = Input("x");
  return GraphOf({x}, {op.SetInput("x", x)});
}

Graph Misbehaving(const char* how) { return Applying(op::Misbehave("bad").set_attr_how(how)); }

pid_t ChildPid() { return static_cast<pid_t>(Run(Misbehaving("tell its pid"), {Vector({0})}).at(0)); }

// Finalises GE, and sets a variable for the length of a case.
class Restarted {
 public:
  Restarted(const char* name, const char* value) : name_(name), before_(getenv(name) ? getenv(name) : "") {
    GEFinalize();
    setenv(name, value, 1);
  }
  ~Restarted() {
    GEFinalize();
    setenv(name_, before_.c_str(), 1);
  }

 private:
  const char* name_;
  std::string before_;
};

CASE(PluginGivesAnOperatorItsKernel) {
  CHECK(Run(Applying(op::SoftClip().set_attr_limit(2)), {Vector({0, 1000})}) == Floats{0, 2});
  CHECK_FAILS(TryRun(Misbehaving("raise"), {Vector({0})}), "node 'bad' (Misbehave)");
}

CASE(OperatorWithNoKernelIsNamed) {
  Session session{Options()};
  Tensors outputs;
  CHECK_OK(session.AddGraph(0, Applying(op::Unheard())));
  CHECK_FAILS(session.RunGraph(0, {Vector({1})}, outputs), "no kernel: Unheard x1");
  CHECK_FAILS(session.CompileGraph(0), "in a Python file that GE_RUN_PLUGINS names");
}

CASE(MisuseIsAnError) {
  CHECK_FAILS(TryRun(Graph("blank"), {}), "graph 'blank' has no nodes");
  CHECK_FAILS(TryRun(GraphOf({Operator()}, {}), {}), "the operator is empty");
  CHECK_FAILS(TryRun(Negation(), {}), "takes 1 inputs");
  CHECK_FAILS(TryRun(Negation(), {Tensor()}), "the data has 0 bytes");
  CHECK_FAILS(TryRun(Negation(), {Tensor(Desc({1}, static_cast<DataType>(99)))}), "99 is not the number");
  CHECK_FAILS(TryRun(Negation(), {Tensor(TensorDesc(Shape({0}), static_cast<Format>(200)))}), "format 200");
  Session session{Options{{"ge.run.device", "gpu"}}};
  GEGetErrorMsgV2();
  CHECK_FAILS(session.AddGraph(0, Negation()), "gpu");
}

CASE(ThreadsShareASessionButNotTheirErrors) {
  Session session{Options()};
  const Graph graph = Negation();
  std::vector<std::thread> threads;
  for (uint32_t id = 0; id < 4; ++id) {
    threads.emplace_back([&, id] {
      Tensors outputs;
      CHECK_OK(session.AddGraph(id, graph));
      const Status status = session.RunGraph(100 + id, {}, outputs);
      for (float value = id; value < 100; value += 4) {
        CHECK(session.RunGraph(id, {Vector({value})}, outputs) == SUCCESS &&
              FloatsOf(outputs[0]) == Floats{-value});
      }
      CHECK_FAILS(status, "no graph " + std::to_string(100 + id));
    });
  }
  for (std::thread& thread : threads) thread.join();
}

CASE(AsynchronousRunsKeepTheirOrder) {
  Floats results;
  {
    Session session{Options()};
    session.AddGraph(0, Negation());
    const RunAsyncCallback collect = [&](Status status, Tensors& outputs) {
      results.push_back(status == SUCCESS ? FloatsOf(outputs[0])[0]
                                          : Contains(GEGetErrorMsgV2(), "no graph 9"));
    };
    for (const float value : {5, 6, 7}) CHECK_OK(session.RunGraphAsync(0, {Vector({value})}, collect));
    CHECK_OK(session.RunGraphAsync(9, {}, collect));
    CHECK_FAILS(session.RunGraphAsync(0, {}, nullptr), "empty callback");
  }
  CHECK(results == Floats{-5, -6, -7, 1});
}

CASE(ChildThatDiesFailsEachCall) {
  Session session{Options()};
  CHECK_FAILS(TryRun(Misbehaving("exit"), {Vector({0})}), "exited with status 7");
  CHECK_FAILS(session.AddGraph(0, Negation()), "exited with status 7");

  CHECK_OK(GEInitialize(Options()));
  const pid_t child = ChildPid();
  siginfo_t ending;
  CHECK_OK(kill(child, SIGKILL) | waitid(P_PID, child, &ending, WEXITED | WNOWAIT));
  CHECK_FAILS(TryRun(Negation(), {Vector({0})}), "was killed by signal 9");
}

CASE(ChildThatCannotStartIsExplained) {
  Restarted restarted("GE_RUN_PYTHON", "./absent");
  CHECK_FAILS(GEInitialize(Options()), "cannot start ./absent: No such file");
  setenv("GE_RUN_PYTHON", "false", 1);
  CHECK_FAILS(GEInitialize(Options()), "exited with status 1 as it started");
  CHECK_FAILS(TryRun(Negation(), {}), "needs a successful GEInitialize");
}

CASE(ChildIsToldOfAMissingPlugin) {
  Restarted restarted("GE_RUN_PLUGINS", "absent.py");
  CHECK_FAILS(GEInitialize(Options()), "the plug-in absent.py does not exist");
  CHECK(waitpid(-1, nullptr, WNOHANG) == -1);
}

CASE(ChildTakesOptionsFromTheEnvironment) {
  Restarted restarted("GE_RUN_OPTIONS", "ge.run.float64=1");
  CHECK_OK(Negation().SaveToFile("before.air"));  // files need no GEInitialize
  CHECK_OK(GEInitialize(Options()));
  Tensors outputs;
  CHECK_OK(TryRun(Negation(), {Vector({1})}, &outputs));
  CHECK(outputs[0].GetDataType() == DT_DOUBLE);
}

CASE(ChildEndsWithAProgramThatIsKilledDuringARun) {
  CHECK_OK(prctl(PR_SET_CHILD_SUBREAPER, 1));  // so that the orphan comes to us
  Session inherited{Options()};
  const pid_t program = fork();
  if (program == 0) {
    CHECK_FAILS(inherited.AddGraph(0, Negation()), "this process is a fork");
    CHECK_OK(GEInitialize(Options()));
    TryRun(Misbehaving("kill the program and hang"), {Vector({0})});
    std::_Exit(0);
  }
  int status = 0;
  CHECK(waitpid(program, &status, 0) == program && WIFSIGNALED(status));
  CHECK_OK(GEFinalize());
  CHECK(wait(&status) > 0 && status == 0);
  CHECK(waitpid(-1, nullptr, WNOHANG) == -1);
}
