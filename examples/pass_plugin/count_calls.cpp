// A pass plugin for `opt`: it reports how many calls each function makes. docs/compiler.md shows how to run it.

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/Passes/PassBuilder.h"
#if __has_include("llvm/Plugins/PassPlugin.h")
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

using namespace llvm;

namespace {

struct CountCalls : PassInfoMixin<CountCalls> {
  PreservedAnalyses run(Function &function, FunctionAnalysisManager &) {
    auto is_call = [](Instruction &instruction) { return isa<CallBase>(instruction); };
    errs() << function.getName() << ": " << count_if(instructions(function), is_call) << " calls\n";
    return PreservedAnalyses::all();
  }
};

bool add_pass(StringRef name, FunctionPassManager &passes, ArrayRef<PassBuilder::PipelineElement>) {
  if (name != "count-calls") return false;
  passes.addPass(CountCalls());
  return true;
}

}  // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "CountCalls", "1",
          [](PassBuilder &builder) { builder.registerPipelineParsingCallback(add_pass); }};
}
