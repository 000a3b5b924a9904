package jvmti

import (
	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/model"
)

// modulesClass has the JDK's entry points for changing modules.
const modulesClass = "jdk/internal/module/Modules"

func (c *call) getAllModules() status {
	var modules []model.Ref
	for m := range c.Classes.Modules() {
		modules = append(modules, m.Object.Get())
	}
	for loader := range c.Space.Loaders.All() {
		if unnamed := loader.Unnamed.Object.Get(); unnamed != model.Null {
			modules = append(modules, unnamed)
		}
	}
	return c.putObjects(1, modules)
}

func (c *call) getNamedModule() status {
	loader, s := c.loader(1)
	if s != ok {
		return s
	}
	if p := loader.FindPackage(c.text(2)); p != nil && p.Module().IsNamed() {
		return c.putObject(3, p.Module().Object.Get())
	}
	return c.putObject(3, model.Null)
}

func (c *call) changeModule(method, descriptor string, args ...classloader.Argument) status {
	_, err := c.Classes.CallStatic(c.t, modulesClass, method, descriptor, args...)
	return c.failure(err)
}

func (c *call) addModuleReads() status {
	return c.changeModule("addReads", "(Ljava/lang/Module;Ljava/lang/Module;)V", c.handle(1), c.handle(2))
}

func (c *call) changePackage(method string) status {
	name, err := c.Heap.NewString(c.t, c.text(2))
	if err != nil {
		return c.failure(err)
	}
	return c.changeModule(method, "(Ljava/lang/Module;Ljava/lang/String;Ljava/lang/Module;)V", c.handle(1), c.t.Hold(name), c.handle(3))
}

func (c *call) addModuleExports() status { return c.changePackage("addExports") }
func (c *call) addModuleOpens() status   { return c.changePackage("addOpens") }

func (c *call) addModuleUses() status {
	return c.changeModule("addUses", "(Ljava/lang/Module;Ljava/lang/Class;)V", c.handle(1), c.handle(2))
}

func (c *call) addModuleProvides() status {
	return c.changeModule("addProvides", "(Ljava/lang/Module;Ljava/lang/Class;Ljava/lang/Class;)V", c.handle(1), c.handle(2), c.handle(3))
}

func (c *call) isModifiableModule() status { return put(c, 2, true) }
